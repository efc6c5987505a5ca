"""Events, features and embeddings as tables. It needs no training library."""
