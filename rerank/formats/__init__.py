"""What is read: n-best lists, and model files with their names."""
