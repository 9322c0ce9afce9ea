"""The widgets that every pane is drawn with."""
