"""Makes the example bulletin. The product never imports this."""
