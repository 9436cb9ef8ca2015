coordctl open queue root.data
