"""What readers are given: stories made from the pipeline's results and editors' corrections, and their clips."""
