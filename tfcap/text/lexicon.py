"""The closed lists of words that the rules for triples go by. Nouns and verbs are lemmas."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# In `a group of dogs` or `a photo of a dog`, the dog is the thing. A can of soup is still a can.
TRANSPARENT = _words("""
    array arrangement assortment bit bunch bundle cluster collection couple crowd dozen flock group
    half handful heard herd kind line lot number pair piece pile plenty portion row selection series
    set slice sort stack team trio type variety batch body display formation load ton
    close-up closeup collage image photo photograph pic picture portrait scene shot snapshot view
    back bottom center corner edge end front inside interior middle outside side top
""")

# Subjects that only introduce what the caption is about: `the photo shows a dog`.
FRAMES = _words("image photo photograph picture scene it this that these there here")
SHOWS = _words("be show depict capture feature")

# With an object and another verb after it, these describe the subject and are not what it does.
DESCRIBING = _words("wear dress clothe clad sport name")
AUXILIARIES = _words("be have get")
# Catenative verbs, which lead to the main one: `tries to catch`, `is getting ready to hit`.
CATENATIVES = _words("appear attempt begin get go prepare pretend seem start try be learn")
# After these, `by` names a place and not an agent.
PLACING = _words("gather line locate park perch place seat set sit situate stack stand stop dock")

# What these hold is seldom what they do: in `a room with a cat sleeping`, the cat sleeps.
SETTINGS = _words("""
    area bathroom beach bed bedroom bench bowl building city counter desk field house intersection
    kitchen office park restroom road room shelf sidewalk sign sky street table wall window
""")

# Captions' usual verbs, which the tagger often takes for nouns: `a dog runs`, `two men walk`.
ACTIONS = _words("""
    balance bark bite blow carry catch chase chew climb cook crash cross crouch cut dance dig dive
    drink drive eat fall feed fight float fly graze grind hang hit hold hug hike jog jump kick kiss
    kneel laugh lay lean leap lie lick look lounge make move paddle pass perch perform pet play
    point pose pull push race reach read relax rest ride roll run sail shake sing sit skate
    skateboard ski sleep slide smile smoke sniff snowboard splash stand stare surf swim swing take
    talk throw toss travel use wade wait walk watch wave wear work wrestle
""")

# After a name, these are verbs too, though they can be plural nouns: `Ronaldo scores`.
DEEDS = _words("""
    act bat box cheer crouch draw dribble exercise fish gesture lecture march paint pitch practice
    return salute score serve shoot shop sprint stretch toast visit vote warm win
""")

# Nouns that the tagger often takes for verbs.
THINGS = _words("""
    branding
    awning bear building bus ceiling clothing frisbee frosting hydrant icing kite oven pizza
    railing shower sink skier surfer tie toilet topping train zebra
""")
# An -ing word before one of these makes a compound: `a city parking lot`, `a red swimming pool`.
COMPOUNDS = frozenset(
    tuple(pair.split("_"))
    for pair in _words("""
        living_room living_area living_space dining_room dining_area dining_table parking_lot
        parking_meter parking_space parking_garage parking_sign cutting_board swimming_pool
        swimming_trunks bathing_suit shopping_cart fishing_boat fishing_pole climbing_wall
        wedding_cake wedding_dress washing_machine sitting_area sitting_room stop_sign stop_light
    """)
)

# The noun belongs to the verb, and not to the subject: `two men rock climbing`.
ACTIVITIES = frozenset(
    tuple(pair.split("_"))
    for pair in _words("""
        rock_climbing mountain_climbing ice_climbing wall_climbing ice_skating roller_skating
        figure_skating speed_skating roller_blading water_skiing snow_skiing jet_skiing
        snow_boarding skate_boarding wake_boarding paddle_boarding kite_boarding body_boarding
        kite_surfing wind_surfing scuba_diving sky_diving cliff_diving mountain_biking dirt_biking
        bike_riding horseback_riding ice_fishing fly_fishing bungee_jumping pole_vaulting
        jet_boarding break_dancing belly_dancing hang_gliding arm_wrestling sun_bathing
        window_shopping
    """)
)
# What is worn makes no compound with a verb: `a man in a hat fishing`.
CLOTHES = _words("""
    apron bikini cap coat costume dress glasses gloves hat helmet hoodie jacket jeans jersey outfit
    pants scarf shirt shorts skirt suit sunglasses sweater sweatshirt t-shirt uniform vest wetsuit
""")
# After any other noun, these name a thing: `an oil painting`.
THINGS_IN_ING = _words("""
    bedding carving clearing covering crossing drawing dressing dwelling fencing filling flooring
    gathering housing landing lettering lighting meeting netting opening packaging painting paneling
    parking scaffolding seasoning seating setting siding trimming wedding wrapping writing
""")

# Prepositions of several words, whose nouns are no objects.
PREPOSITIONS = (
    *("in front of", "in the front of", "in back of", "in the back of", "in the middle of"),
    *("on top of", "on the top of", "on the side of", "on the edge of"),
    *("next to", "close to", "full of", "out of", "off of"),
)

PREPOSITION_WORDS = _words("""
    about above across after against along alongside around at atop before behind below beneath
    beside between by down for from in inside into near off on onto out outside over past through
    toward towards under underneath up with within without
""")
# A verb after one of these gives a purpose or a time: `a tray for serving tea`.
SUBORDINATORS = _words("to for after before by from")
CLAUSE_OPENERS = _words("while whilst as when where because so but")
RELATIVES = _words("that which who")
INDEFINITES = _words("someone somebody something everyone")
SINGULAR = _words("a an one another this each")
COLOURS = _words("""
    beige black blue brown cream gold gray green grey maroon orange pink purple red silver tan teal
    white yellow
""")
ARTICLES = _words("a an the")
