"""The tasks of a small shop, in four kinds that take turns. A model wrote them, and the project.

Each has a signature, what it does, a solution, and calls with their right results.
"""

from typing import NamedTuple


class Task(NamedTuple):
    signature: str
    does: str
    solution: str
    cases: dict[str, str]

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]


def _money(signature: str, does: str, cents: str, arguments: str, right: int) -> Task:
    return Task(signature, f"Returns {does}.", f"return Money({cents})", {arguments: f"cents {right}"})


def _check(signature: str, does: str, condition: str, good: str, bad: str) -> Task:
    return Task(signature, f"Checks that {does}.", f"require({condition})", {good: "None", bad: "refused"})


def _cart(signature: str, does: str, value: str, right: object, more: str = "") -> Task:
    cart = 'Cart(("pen", 2), ("ink", 5), ("album", 1))'
    return Task(signature, f"Returns {does}.", f"return {value}", {cart + more: repr(right)})


def _set(signature: str, does: str, value: str, arguments: str, right: object) -> Task:
    return Task(signature, f"Returns {does}.", f"return {value}", {arguments: repr(right)})


A, B = "Money(600)", "Money(600), Money(250)"
MONEY = [
    _money("double_price(price)", "twice the price", "price.cents * 2", A, 1200),
    _money("add_prices(first, second)", "the sum of two prices", "first.cents + second.cents", B, 850),
    _money("half_price(price)", "half the price", "price.cents // 2", A, 300),
    _money("line_total(price, quantity)", "the price times the quantity", "price.cents * quantity", A + ", 3", 1800),
    _money("change_due(paid, price)", "what was paid less the price", "paid.cents - price.cents", B, 350),
    _money("cheaper(first, second)", "the lower of two prices", "min(first.cents, second.cents)", B, 250),
    _money("triple_price(price)", "three times the price", "price.cents * 3", A, 1800),
    _money("dearer(first, second)", "the higher of two prices", "max(first.cents, second.cents)", B, 600),
    _money("split_bill(bill, people)", "each person's equal share", "bill.cents // people", A + ", 4", 150),
    _money("refund(price)", "the price as a negative amount", "-price.cents", A, -600),
    _money("mean_price(first, second)", "the mean of two prices", "(first.cents + second.cents) // 2", B, 425),
    _money("deposit(price)", "a tenth of the price", "price.cents // 10", A, 60),
    _money("after_voucher(price, voucher)", "the price less the voucher", "price.cents - voucher.cents", B, 350),
    _money("yearly_price(monthly)", "the price of twelve months", "monthly.cents * 12", A, 7200),
]
CHECKS = [
    _check("check_quantity(quantity)", "the quantity is above zero", "quantity > 0", "1", "0"),
    _check("check_email(email)", "the address has an @", '"@" in email', '"a@b.c"', '"ab.c"'),
    _check("check_name(name)", "the name is not empty", "name", '"Ann"', '""'),
    _check("check_pin(pin)", "the PIN has four characters", "len(pin) == 4", '"1234"', '"123"'),
    _check("check_sku(sku)", "the SKU is in lower case", "sku.islower()", '"pen"', '"Pen"'),
    _check("check_stock(wanted, held)", "no more is wanted than is held", "wanted <= held", "3, 3", "4, 3"),
    _check("check_phone(phone)", "the number has only digits", "phone.isdigit()", '"555"', '"5a5"'),
    _check("check_link(link)", "the link starts with https", 'link.startswith("https")', '"https:x"', '"ftp:x"'),
    _check("check_pairs(count)", "the count is even", "count % 2 == 0", "4", "5"),
    _check("check_country(code)", "the code is in upper case", "code.isupper()", '"DE"', '"de"'),
    _check("check_repeat(first, second)", "the two passwords are equal", "first == second", '"a", "a"', '"a", "b"'),
    _check("check_rating(stars)", "the stars are from 1 to 5", "1 <= stars <= 5", "5", "6"),
    _check("check_photo(path)", "the path ends with .jpg", 'path.endswith(".jpg")', '"a.jpg"', '"a.gif"'),
    _check("check_login(login)", "the login has no space", '" " not in login', '"ann"', '"a nn"'),
]
EACH = "for s, q in cart.lines()"
CARTS = [
    _cart("count_lines(cart)", "the number of lines in the cart", "len(cart.lines())", 3),
    _cart("count_units(cart)", "the sum of the cart's quantities", f"sum(q {EACH})", 8),
    _cart("list_skus(cart)", "a list of the cart's SKUs", f"[s {EACH}]", ["pen", "ink", "album"]),
    _cart("largest_quantity(cart)", "the cart's largest quantity", f"max(q {EACH})", 5),
    _cart("holds(cart, sku)", "whether the cart has the SKU", f"any(s == sku {EACH})", True, ', "ink"'),
    _cart("first_sku(cart)", "the SKU of the cart's first line", "cart.lines()[0][0]", "pen"),
    _cart("smallest_quantity(cart)", "the cart's smallest quantity", f"min(q {EACH})", 1),
    _cart("sorted_skus(cart)", "the cart's SKUs in sorted order", f"sorted(s {EACH})", ["album", "ink", "pen"]),
    _cart("list_quantities(cart)", "a list of the cart's quantities", f"[q {EACH}]", [2, 5, 1]),
    _cart("last_sku(cart)", "the SKU of the cart's last line", "cart.lines()[-1][0]", "album"),
    _cart("bulk_skus(cart)", "the SKUs whose quantity is above one", f"[s {EACH} if q > 1]", ["pen", "ink"]),
    _cart("quantity_of(cart, sku)", "the quantity of the SKU in the cart", "dict(cart.lines())[sku]", 5, ', "ink"'),
    _cart("as_dict(cart)", "a dict from SKU to quantity", "dict(cart.lines())", {"pen": 2, "ink": 5, "album": 1}),
    _cart("count_singles(cart)", "how many lines have a quantity of one", f"sum(q == 1 {EACH})", 1),
]
SETTINGS = [
    _set("arrival_day(day)", "the day plus the shop's transit_days", 'day + setting("transit_days")', "10", 17),
    _set("is_heavy(grams)", "whether grams is above the shop's max_grams", 'grams > setting("max_grams")', "8", True),
    _set("points(orders)", "orders times the shop's order_points", 'orders * setting("order_points")', "3", 21),
    _set("seats_left(taken)", "the shop's seats less those taken", 'setting("seats") - taken', "2", 5),
    _set("capped(quantity)", "the quantity, at most the shop's cap", 'min(quantity, setting("cap"))', "9", 7),
    _set("full_boxes(units)", "how many boxes of the shop's box_size fill", 'units // setting("box_size")', "15", 2),
    _set("return_day(day)", "the day plus the shop's return_days", 'day + setting("return_days")', "4", 11),
    _set("is_low(stock)", "whether stock is below the shop's min_stock", 'stock < setting("min_stock")', "6", True),
    _set("pack_minutes(boxes)", "boxes times the shop's box_minutes", 'boxes * setting("box_minutes")', "2", 14),
    _set("tries_left(used)", "the shop's max_tries less those used", 'setting("max_tries") - used', "3", 4),
    _set("order_size(units)", "units, at least the shop's min_order", 'max(units, setting("min_order"))', "2", 7),
    _set("loose_units(units)", "units modulo the shop's crate_size", 'units % setting("crate_size")', "16", 2),
    _set(
        "short_title(title)", "the title cut to the shop's width", 'title[: setting("width")]', '"Notebooks"', "Noteboo"
    ),
    _set("is_adult(age)", "whether age is at least the shop's min_age", 'age >= setting("min_age")', "7", True),
]
TASKS = [task for kinds in zip(MONEY, CHECKS, CARTS, SETTINGS, strict=True) for task in kinds]
EARLY = 24
