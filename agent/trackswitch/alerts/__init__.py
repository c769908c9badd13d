"""Bringing events to people: notifications by rule, and MQTT with Home Assistant's discovery."""
