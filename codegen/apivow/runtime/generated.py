"""All that generated code imports. To remove or alter a name here is to raise `FORMAT`."""
# ruff: noqa: F403, PLC0414

from apivow.common.error_templates import Slot as Slot
from apivow.common.generated_format import require_format as require_format
from apivow.runtime import *
from apivow.runtime.context import P_co as P_co
from apivow.runtime.context import P_contra as P_contra
from apivow.runtime.context import P_held as P_held
from apivow.runtime.declarations import *
from apivow.runtime.majors.adapters import Adapted as Adapted
from apivow.runtime.majors.converters import Converter as Converter
from apivow.runtime.majors.converters import Lacks as Lacks
from apivow.runtime.majors.rules import ByType as ByType
from apivow.runtime.majors.rules import Computed as Computed
from apivow.runtime.majors.rules import EachItem as EachItem
from apivow.runtime.majors.rules import EachValue as EachValue
from apivow.runtime.majors.rules import Properties as Properties
from apivow.runtime.majors.rules import RenamedValues as RenamedValues
from apivow.runtime.majors.rules import Whole as Whole
from apivow.runtime.steps import Crossing as Crossing
from apivow.runtime.steps import Rule as Rule
from apivow.runtime.steps import Step as Step
from apivow.runtime.threads import awaited as awaited
from apivow.runtime.values.definitions import on_demand as on_demand
from apivow.runtime.values.guarded import GuardedModel as GuardedModel
from apivow.runtime.webhooks.building import build_webhook as build_webhook
