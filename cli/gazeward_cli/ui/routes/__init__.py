"""One module for each view, with its `ROUTES`. `server` lists them."""
