# The dump format: its fixtures, and a second reader that knows only the documentation.

fmk_add_tool_test(format_test format_test.py)
