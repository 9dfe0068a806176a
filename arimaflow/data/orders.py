"""Orders of seasonal ARIMA models: their names, their terms, and the steps of a search."""

from arimaflow.data.ragged import Ints

FIELDS = ("p", "d", "q", "P", "D", "Q", "season")  # the columns of an array of orders
SHAPE_FIELDS = [0, 2, 3, 5]  # p, q, P, Q: the order in which coefficients are stored
TERM_PREFIXES = ("ar", "ma", "sar", "sma")
MOST_SEARCHED_PARAMETERS = 7

# Changes to (p, q, P, Q, constant), in the order in which a stepwise search tries them.
MOVES = (
    (0, 0, 0, 0, -1),
    (0, 0, -1, 0, 0),
    (0, 0, 0, -1, 0),
    (0, 0, 1, 0, 0),
    (0, 0, 0, 1, 0),
    (-1, 0, 0, 0, 0),
    (0, -1, 0, 0, 0),
    (1, 0, 0, 0, 0),
    (0, 1, 0, 0, 0),
    (0, 0, 1, 1, 0),
    (0, 0, -1, -1, 0),
    (0, 0, 1, -1, 0),
    (0, 0, -1, 1, 0),
    (1, 1, 0, 0, 0),
    (-1, -1, 0, 0, 0),
    (1, -1, 0, 0, 0),
    (-1, 1, 0, 0, 0),
    (0, 0, 0, 0, 1),
)


def name_of(order: Ints) -> str:
    """Such as `ARIMA(0,1,1)(0,1,1)[12]`, or `ARIMA(0,1,1)` where there are no seasonal terms."""
    p, d, q, sar, seasonal_d, sma, season = order.tolist()
    seasonal = f"({sar},{seasonal_d},{sma})[{season}]" if sar or seasonal_d or sma else ""
    return f"ARIMA({p},{d},{q}){seasonal}"


def state_sizes(orders: Ints) -> Ints:
    """The size of each model's state, differences included."""
    p, d, q, sar, seasonal_d, sma, season = orders.T
    return p + d + season * (sar + seasonal_d) + (q + season * sma + 1 - p - d - season * (sar + seasonal_d)).clip(0)
