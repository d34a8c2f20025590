"""What the capture process does with the database: it plans recordings and judges how each programme went."""
