from apivow.project.adoption import adopt
from tests.support.projects import Project


def adopted(project, files, main="api.yaml"):
    """The adoption, and the major that its files load as."""
    adoption = adopt(project.write(files).root / main, project.root)
    new = Project(project.root / "new").write(adoption.files)
    return adoption, new.load().contract.majors["v1"]
