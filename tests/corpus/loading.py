from apivow.load import load_document
from apivow.load.files import Folder


def load(file):
    return load_document(Folder(file.parent), file.name, to_compare=True).major
