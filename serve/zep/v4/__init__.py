"""The routes of Zep's 4.x SDKs, which address everything by UUID."""
