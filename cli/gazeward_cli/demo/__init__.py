"""`gazeward demo`: the whole product, as real processes in a temporary home."""
