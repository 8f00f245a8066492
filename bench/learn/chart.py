"""Draws bar charts side by side, as one SVG file."""

from dataclasses import dataclass

WIDTH, HEIGHT, TOP, BASELINE = 240, 200, 55, 160


@dataclass
class Panel:
    title: str
    # The first value is the baseline, and is drawn in grey.
    values: list[float]
    format: str


def _panel(panel: Panel, left: int, axis: str) -> list[str]:
    step, middle = (WIDTH - 40) / len(panel.values), left + WIDTH / 2
    parts = [f'<text x="{middle}" y="22" font-weight="bold">{panel.title}</text>']
    for n, value in enumerate(panel.values):
        x, height = left + 20 + step * (n + 0.5), (BASELINE - TOP) * value / (max(panel.values) or 1)
        parts += [
            f'<rect x="{x - 16:.0f}" y="{BASELINE - height:.0f}" width="32" height="{height:.0f}" '
            f'fill="{"#2563eb" if n else "#9ca3af"}"/>',
            f'<text x="{x:.0f}" y="{BASELINE - height - 6:.0f}">{panel.format.format(value)}</text>',
            f'<text x="{x:.0f}" y="{BASELINE + 16}">{n or "none"}</text>',
        ]
    return [*parts, f'<text x="{middle}" y="{BASELINE + 33}" fill="#4b5563">{axis}</text>']


def draw(panels: list[Panel], axis: str) -> str:
    size = f'width="{WIDTH * len(panels)}" height="{HEIGHT}"'
    parts = [part for n, panel in enumerate(panels) for part in _panel(panel, n * WIDTH, axis)]
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13"'
    return "\n".join([f'{opening} text-anchor="middle">', f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
