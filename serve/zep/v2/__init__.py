"""The routes of Zep's 3.x SDKs, which address users, threads and graphs by the caller's own ids."""
