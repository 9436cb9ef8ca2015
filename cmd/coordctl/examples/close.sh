coordctl close queue root.data
