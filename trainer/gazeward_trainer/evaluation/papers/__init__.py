"""The protocols of Rigas and of Holland, which fit on half of the people and test the rest."""
