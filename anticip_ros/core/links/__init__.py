"""The default method: calibrated links of any delay, each backed by evidence."""
