workspace(name = "tfcap_project")
