"""A module for each pane, named as in `core.keymap.PANES`, and the parts that panes share or that outgrew one."""
