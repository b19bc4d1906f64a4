"""How much should a shop order each week? Run this file to solve it and to draw inventory.svg."""

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import poisson

import ssplan

SHELF = 40
DEMAND = poisson(8)
PRICE, UNIT_COST, DELIVERY_FEE, STORAGE = 10, 6, 25, 0.4
DISCOUNT = 0.99


def shop() -> ssplan.Matrices:
    """The state is the stock, and the action the number of items to order. They arrive at once."""
    sizes = np.arange(SHELF + 1)
    # remains[n, m] is the chance that a week which starts with n items ends with m.
    remains = DEMAND.pmf(sizes[:, None] - sizes)
    remains[:, 0] = DEMAND.sf(sizes - 1)
    left_over = remains @ sizes

    stock, order = np.meshgrid(sizes, sizes, indexing="ij")
    filled = np.minimum(stock + order, SHELF)
    sales = PRICE * (filled - left_over[filled])
    expenses = UNIT_COST * order + DELIVERY_FEE * (order > 0) + STORAGE * left_over[filled]
    return ssplan.Matrices(remains[filled.T], rewards=sales - expenses, available=stock + order <= SHELF)


def main() -> None:
    values, orders = ssplan.solve(shop(), discount=DISCOUNT).policy.arrays()
    (low,) = orders.nonzero()
    print(f"With {low.max()} items or fewer, order up to {orders[0]}.")
    print(f"An empty shop is worth {values[0]:.0f}.")

    figure = Figure(figsize=(6, 2.8), layout="constrained")
    axes = figure.subplots()
    axes.bar(range(SHELF + 1), orders)
    axes.set(xlabel="items in stock", ylabel="items to order")
    figure.savefig("inventory.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
