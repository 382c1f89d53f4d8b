"""The default method beside tick, LightGBM, scikit-learn, river and the published method."""
