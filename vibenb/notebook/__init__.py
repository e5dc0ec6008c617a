"""The magic, the widgets and the server side of the JupyterLab extension."""
