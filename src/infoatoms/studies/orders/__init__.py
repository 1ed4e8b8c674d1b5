"""The order at which synergy is concentrated, as networks grow wider."""
