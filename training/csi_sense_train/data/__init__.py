"""Where training windows come from: public recordings, a user's own, and simulated rooms."""
