"""The plugin that runs cases as the items of any pytest session."""
