"""Reading and writing lists, records, pages and the model file."""
