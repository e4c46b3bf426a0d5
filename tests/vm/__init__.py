"""Runs the installed product on a real kernel in QEMU. docs/service.md describes the rig."""
