"""Files in S3 or a compatible store. Imported only where the settings name one."""
