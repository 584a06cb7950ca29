"""Hitherto on Ray Serve. The import path for `serve deploy` is `hitherto.serve.ray.app:build`."""
