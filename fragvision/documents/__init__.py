"""Reports to hand on: one set of contents, as HTML, PDF, Excel or CSV."""
