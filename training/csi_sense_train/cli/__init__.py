"""`csi-sense-train`"""
