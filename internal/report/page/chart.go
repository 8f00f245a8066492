package page

import (
	"fmt"

	"github.com/hone/hone/internal/stats"
)

// A Chart draws rates from 0 to 100% against its Labels.
type Chart struct {
	Labels []string
	Lines  []Line
	// Target is drawn across it, unless it is zero.
	Target float64
}

// A Line has a rate, or nil, for each label.
type Line struct {
	Name  string
	Rates []*stats.Estimate
}

// A Point is a rate, with the rate before it on its line, if any.
type Point struct {
	stats.Estimate
	Label  string
	X      string
	Before *Point
}

// X returns the place of a label.
func (c Chart) X(label int) string { return percent(c.share(label)) }

func (c Chart) share(label int) float64 { return (float64(label) + 0.5) / float64(len(c.Labels)) }

// Y returns the place of a rate.
func (c Chart) Y(rate float64) string { return percent(1 - rate) }

// Grid returns the rates that get a rule.
func (c Chart) Grid() []float64 { return []float64{0, 0.25, 0.5, 0.75, 1} }

// Points returns those of a line. Lines lie a little apart so that their
// intervals do not hide each other.
func (c Chart) Points(line int) []*Point {
	var points []*Point
	var before *Point
	for i, rate := range c.Lines[line].Rates {
		if rate != nil {
			before = &Point{
				*rate, c.Labels[i],
				percent(c.share(i) + 0.012*(float64(line)-float64(len(c.Lines)-1)/2)), before,
			}
			points = append(points, before)
		}
	}
	return points
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
