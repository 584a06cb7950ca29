apiVersion: v2
name: hitherto
description: Self-hosted memory for AI agents, on Ray Serve and Memgraph or PostgreSQL. Needs the KubeRay operator, 1.7 or later.
type: application
version: 0.1.0
appVersion: 0.1.0
