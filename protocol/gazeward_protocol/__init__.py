"""Identity events and the means to receive them."""
