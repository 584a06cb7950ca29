"""The API that Zep's SDKs speak. The modules here map it onto `Memory`; `v4` and `v2` hold the routes."""
