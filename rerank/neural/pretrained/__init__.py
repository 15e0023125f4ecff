"""A pretrained encoder at parsing time, and how a small model file gets its weights."""
