"""Where ads come from, and where to resume reading them."""
