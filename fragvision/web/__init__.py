"""The workbench's HTTP API and page. They parse, call the library and present."""
