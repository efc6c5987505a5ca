"""The `gazeward` command, and whatever joins the other packages."""
