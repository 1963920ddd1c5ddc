from .bags import Bag as Bag
from .inputs import image_list as image_list
from .transformer import LatticeVocabulary as LatticeVocabulary
from .words import loaded_settings as loaded_settings
from .words import saved_settings as saved_settings
