"""What is added to a finished tree: function tags and dependencies. Neither changes its brackets."""
