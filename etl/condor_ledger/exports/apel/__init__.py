"""Messages for APEL, the accounting system of WLCG and EGI."""
