"""A terminal dashboard for a quant research lab that learns."""

__version__ = "0.2.0"
