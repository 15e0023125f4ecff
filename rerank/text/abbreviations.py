"""Abbreviations that are listed, beside those that `word_kinds.py` has learned from text."""


def words_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These always have more of the sentence after them.
LEADING = words_of(
    """Mr Mrs Ms Mx Messrs Mme Mlle Dr Drs Prof Profs Rev Hon Fr Gen Col Maj Capt Lt Sgt Cpl Adm Cmdr Gov Sen
    Sens Rep Reps Pres Supt Mt MR MRS DR e.g E.g i.e I.e eg ie cf Cf vs viz approx Approx"""
)
# These may also be the last word.
TRAILING = words_of(
    """etc al Inc Corp Co Cos Ltd Bros Jr Sr Esq St Ste Ave Blvd Rd Ft Dept dept Univ Assn Inst Ph.D M.Sc B.Sc
    Jan Feb Apr Jun Jul Aug Sep Sept Oct Nov Dec Tues Thurs Fri ibid incl esp resp sp spp subsp
    Ala Ariz Calif Colo Conn Fla Ga Ind Kan Ky Md Mich Minn Mo Mont Neb Nev Okla Tenn Tex Va Vt Wis Wyo
    INC CORP CO LTD Id id Ibid seq"""
)
# These stand inside citations and the names of organisations, most often before a capital or a number.
CITING = words_of(
    """So Asst Attn Bhd Sdn Pte Mass Ore Wash Ad Assocs Br Cnty Compl Harv Legis Pharms Wm Chas Geo Thos Admin
    Adv Agric Am Amend Ann App Ass'n Assoc Auth Bankr Bd Bldg Bull Bus Cal Cas Cent Chem Cir Civ Cl Comm
    Comm'n Comm'r Comp Cong Const Constr Crim Ct Cty Ctr Def Dep't Dev Dir Dist Distrib Div Doc Econ Ed Educ
    Elec Eng Ent Enters Envtl Equip Evid Ex Exec Fed Fin Gaz Gov't Grp Hosp Indus Info Ins Int'l Intl Inv
    Lab Labs Mach Med Mem Mfg Mgmt Misc Mktg Mot Mun Mut Nat Nat'l Natl Op Org Pa Pat Pet Pharm Pl Prac Proc
    Prod Prods Prop Pty Pub Publ Pvt Rec Reg Regs Res Resp Ry Sav Sch Sci Sec Serv Servs Sess Soc Soc'y Stat
    Sup Super Supp Sys Tech Techs Tel Tr Transp Util Vet aff'd cert rev'd rel ed eds ex"""
)
# These are abbreviations wherever a number follows. In lower case.
NUMBERING = words_of(
    """no nos fig figs eq eqs eqn ref refs tab vol vols p pp ch chap sec sect art para op ext tel c ca est
    suppl mar ver n nn cl col cols pt subd apt rm pop
    jan feb apr jun jul aug sep sept oct nov dec"""
)
# The words before the exclamation mark in some well-known names.
EXCLAIMED = words_of("Yahoo Jeopardy Wham Yum Joomla E Panic Oklahoma Mia Kahoot")
