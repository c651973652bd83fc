"""The species of UCSC's 100-way vertebrate alignment, by their assemblies' names."""

HUMAN = ("hg19", "hg38")
_CLADES = {
    "primate": ("panTro gorGor ponAbe nomLeu rheMac macFas papHam chlSab calJac saiBol otoGar"),
    "euar": (
        "tupChi speTri jacJac micOch criGri mesAur mm rn hetGla cavPor chiLan octDeg oryCun ochPri"
    ),
    "laur": (
        "susScr vicPac camFer turTru orcOrc panHod bosTau oviAri capHir equCab cerSim felCat "
        "canFam musFur ailMel odoRosDiv lepWed pteAle pteVam myoDav myoLuc eptFus eriEur sorAra "
        "conCri"
    ),
    "afro": ("loxAfr eleEdw triMan chrAsi echTel oryAfe"),
    "mam": ("dasNov monDom sarHar macEug ornAna"),
    "aves": (
        "falChe falPer ficAlb zonAlb geoFor taeGut pseHum melUnd amaVit araMac colLiv anaPla "
        "galGal melGal"
    ),
    "sarc": ("allMis cheMyd chrPic pelSin apaSpi anoCar xenTro latCha"),
    "fish": (
        "tetNig fr takFla oreNil neoBri hapBur mayZeb punNye oryLat xipMac gasAcu gadMor danRer "
        "astMex lepOcu petMar"
    ),
}
CLADE_OF = {species: clade for clade, members in _CLADES.items() for species in members.split()}
SPECIES = tuple(CLADE_OF)
"""All but human, without the assembly's number."""
