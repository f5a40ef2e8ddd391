"""Python objects as the files of an upload, so that one reader gives them their meaning."""
