"""Text, numbers, dates and tables as people really save them. Nothing here knows a tool."""
