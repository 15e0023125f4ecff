"""The span network: training and inference."""
