"""What is written: records, pages and plots."""
